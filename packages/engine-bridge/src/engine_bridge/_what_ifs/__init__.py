"""What-ifs: a situation with steps forced or parameters changed."""
