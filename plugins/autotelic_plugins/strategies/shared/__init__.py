"""What the strategies share: competence, the choice among options, the frontier, and Nelder-Mead."""
