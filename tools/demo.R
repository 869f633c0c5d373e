# Which genera differ between cases and controls, in the 16S and shotgun tables together?

library(combiseq)

tables <- example_study[c("amplicon", "shotgun")]
result <- test_abundance(tables, ~group, data = example_study$samples, adjust = ~ sex + age)
print(result)

# One picture of the samples, the genera and the metabolites.

ordination <- combi(
  example_study[c("amplicon", "metabolome")],
  distributions = c("quasi", "gaussian")
)
print(ordination)
picture <- plot(ordination, samDf = example_study$samples, samCol = "group", featNum = 8)
ggplot2::ggsave("ordination.png", picture, width = 7, height = 5.5, dpi = 150)
cat("\nThe picture is in ordination.png.\n")
