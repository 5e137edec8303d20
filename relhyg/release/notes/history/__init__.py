"""What git knows: the releases, and which commit added each fragment."""
