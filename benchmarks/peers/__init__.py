"""Workers that run in the peers' environment, where pathfair need not be installed."""
