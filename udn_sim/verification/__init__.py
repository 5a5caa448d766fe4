"""`udn-sim verify`: the models, as simulations use them, against figures from outside."""
