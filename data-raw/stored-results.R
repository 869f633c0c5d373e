# Saves a small result of each class, as users of its format version would have. The tests open
# every folder of these, so run this for each new class or version. It overwrites no file.

library(combiseq)

tables <- lapply(example_study[c("amplicon", "shotgun")], \(x) x[seq(1, nrow(x), by = 2), 1:10])
samples <- example_study$samples
test <- function(fun, tables, trait = ~group) {
  fun(tables, trait, data = samples, seed = 1, n.perm.max = 1000, verbose = FALSE)
}
joint <- test(com_seq, tables, ~diet)
views <- list(amplicon = tables$amplicon, metabolome = example_study$metabolome[, 1:6])
views$metabolome <- views$metabolome[rownames(views$amplicon), ]
ordination <- combi(views, distributions = c("quasi", "gaussian"))

results <- list(
  score = test_abundance(tables, ~group, samples, verbose = FALSE),
  terms = test_abundance(tables, ~ diet + age, samples, verbose = FALSE),
  locom = test(locom, tables$amplicon),
  locom2 = test(locom2, tables$amplicon),
  com_seq = joint,
  com_p = test(com_p, tables),
  pairwise = pairwise_contrasts(joint, verbose = FALSE),
  reference_check = check_reference(test(com_seq, tables), 2, verbose = FALSE),
  links = test_links(tables$amplicon, views$metabolome, samples, adjust = ~age),
  ordination = ordination,
  constrained = combi(views, covariates = ~ group + age, sampleData = samples, scaleViews = TRUE),
  cross_validation = crossValidate(ordination, M = 2, seed = 1),
  bootstrap = bootstrapLoadings(ordination, 20, seed = 1),
  power = estimate_power(n = 50, community = 30, n.causal = 4, n.sim = 2, seed = 1),
  study = simulate_study(n = 6, community = 30, n.causal = 4, seed = 1)
)

for (name in names(results)) {
  version <- results[[name]]$format.version
  file <- file.path("tests", "testthat", "stored", paste0("format-", version), paste0(name, ".rds"))
  if (!file.exists(file)) {
    dir.create(dirname(file), showWarnings = FALSE)
    saveRDS(results[[name]], file, compress = "xz")
  }
}
