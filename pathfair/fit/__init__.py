"""Fitting the nuisances that the derived expressions name, and estimating effects with them."""
