"""What a model may send to the calculator, and what it gets back."""
