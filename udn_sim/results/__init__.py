"""Tables, figures of merit, saving and loading."""
