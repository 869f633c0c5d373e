# Draws the picture of the README's example.

library(combiseq)

study <- example_study
result <- Com2seq(study$amplicon, study$shotgun, ~group, C1 = ~age, data = study$samples, seed = 1)
ggplot2::ggsave("man/figures/effects.png", plot(result), width = 6.5, height = 3.6, dpi = 120)
