"""The first plan, made by code: facts about each piece, groups of pieces, their order, and the cuts."""
