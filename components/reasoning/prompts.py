SOLVE = "{problem}\n\nThink it through step by step, then give the final answer in \\boxed{{}}."

# The start of the reply that ends a trace for a model with few tokens left, or with no thinking mode.
CONCLUDE = "The final answer is $\\boxed{"

# For a server that cannot continue a reply.
FINISH = "Stop working, and give your final answer now, alone, in \\boxed{}."
