"""The Lark grammars, installed as `pathfair.grammars`."""
