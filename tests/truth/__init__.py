"""The truth that pathfair is tested against, written from definitions and sharing no logic with it.

question   a graph and its unfair paths, listed one by one; the nested counterfactual
brute      verdicts by search, and the definition of each obstruction
exact      finite structural models with every noise value enumerated
queries    seeded random questions
checks     what pathfair's answer to a question must satisfy
models     structural models with continuous variables, to sample from
"""
