"""How the situation that a model entered differs from the true one."""
