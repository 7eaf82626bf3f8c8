"""Each family's likelihood, compiled and in plain PyMC. Every module here has the same parts:

- `Outcomes`: the arrays that its kernel reads.
- `lay_out(family, response, cell)`: those arrays, and the order in which they list the rows. Rows
  of one cell share their auxiliary parameters.
- `log_likelihood(outcomes, eta, auxiliary, by_eta, by_auxiliary)`: the kernel. It adds its
  gradients to the last two, which start at 0.
- `observe(family, response, eta, auxiliary, cell)`: the same likelihood in the current PyMC model.
"""
