"""What spreads a graph over devices and over the ranks of a job."""
