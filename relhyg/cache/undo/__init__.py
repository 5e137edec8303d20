"""`restore` and `trash`: what the trash holds, and how a copy gets back."""
