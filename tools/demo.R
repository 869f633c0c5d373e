# Which genera differ between cases and controls, in the 16S and shotgun tables together?

library(combiseq)

result <- Com2seq(
  example_study$amplicon, example_study$shotgun, ~ group,
  C1 = ~ sex + age, data = example_study$samples, seed = 1
)
print(result)
