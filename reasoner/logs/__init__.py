"""Tables of observations, as people save them."""
