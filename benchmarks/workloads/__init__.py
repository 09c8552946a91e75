"""Seeded generators of inputs. They need nothing but the standard library."""
