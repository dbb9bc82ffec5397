from tools import coverage_table


def test_the_table_of_coverage_is_current():
    assert coverage_table.PAGE.read_text() == coverage_table.current_page(), "Run python tests/tools/coverage_table.py"
