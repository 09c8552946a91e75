"""What changed, and when: the method of Dupin de Saint-Cyr and Lang."""
