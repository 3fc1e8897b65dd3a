SOLVE = "{problem}\n\nThink it through step by step. If the final answer is short, give it in \\boxed{{}}."

# Put where a thought would have ended too soon, as in s1 (Muennighoff et al., 2025).
WAIT = "\n\nWait"

# The start of the reply that ends a trace whose thought was cut, or whose model has no thinking mode.
CONCLUDE = "The final answer is $\\boxed{"
CONCLUDE_IN_PROSE = "In conclusion,"

# For a server that cannot continue a reply.
FINISH = "Stop working, and give your final answer now, alone, in \\boxed{}."
FINISH_IN_PROSE = "Stop working, and give your final answer now."
