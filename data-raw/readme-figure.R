# Draws the picture of the README's example.

library(combiseq)

study <- example_study
tables <- study[c("amplicon", "shotgun")]
result <- test_abundance(tables, ~group, data = study$samples, adjust = ~age)
ggplot2::ggsave("man/figures/effects.png", plot(result), width = 6.5, height = 3.6, dpi = 120)
