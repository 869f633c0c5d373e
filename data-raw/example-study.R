# Makes data/example_study.rda. Run it from the package's root, with the package installed.

set.seed(1)

genera <- c(
  "Bacteroides",
  "Faecalibacterium",
  "Blautia",
  "Prevotella",
  "Bifidobacterium",
  "Ruminococcus",
  "Alistipes",
  "Roseburia",
  "Parabacteroides",
  "Agathobacter",
  "Subdoligranulum",
  "Coprococcus",
  "Dorea",
  "Akkermansia",
  "Anaerostipes",
  "Collinsella",
  "Eubacterium",
  "Lachnospira",
  "Streptococcus",
  "Escherichia",
  "Dialister",
  "Fusicatenibacter",
  "Oscillibacter",
  "Clostridium",
  "Phascolarctobacterium",
  "Sutterella",
  "Barnesiella",
  "Odoribacter",
  "Veillonella",
  "Lactobacillus",
  "Butyricicoccus",
  "Romboutsia",
  "Bilophila",
  "Parasutterella",
  "Paraprevotella",
  "Butyricimonas",
  "Flavonifractor",
  "Desulfovibrio",
  "Holdemanella",
  "Haemophilus",
  "Eggerthella",
  "Intestinibacter",
  "Turicibacter",
  "Klebsiella",
  "Enterococcus",
  "Megasphaera",
  "Megamonas",
  "Catenibacterium",
  "Acidaminococcus",
  "Adlercreutzia",
  "Actinomyces",
  "Lactococcus",
  "Intestinimonas",
  "Anaerotruncus",
  "Christensenella",
  "Hungatella",
  "Fusobacterium",
  "Slackia",
  "Gordonibacter",
  "Coprobacter",
  "Holdemania",
  "Enterobacter",
  "Citrobacter",
  "Oxalobacter",
  "Victivallis",
  "Rothia",
  "Gemella",
  "Granulicatella",
  "Porphyromonas",
  "Campylobacter"
)
fold_change <- c(
  Faecalibacterium = 0.4,
  Bifidobacterium = 0.4,
  Roseburia = 1 / 3,
  Coprococcus = 0.4,
  Akkermansia = 1 / 3,
  Lachnospira = 0.5,
  Alistipes = 2,
  Collinsella = 2.5,
  Streptococcus = 3,
  Escherichia = 4,
  Veillonella = 3,
  Bilophila = 3
)

n <- 100
samples <- data.frame(
  group = factor(rep(c("control", "case"), each = n / 2), c("control", "case")),
  sex = factor(sample(c("female", "male"), n, replace = TRUE)),
  age = round(rnorm(n, rep(c(45, 50), each = n / 2), 10)),
  diet = factor(sample(rep_len(1:3, n)), labels = c("omnivore", "pescatarian", "vegetarian"))
)
study <- combiseq::simulate_study(
  trait = samples$group,
  overlap = data.frame(
    amplicon = c(TRUE, TRUE, FALSE),
    shotgun = c(TRUE, FALSE, TRUE),
    controls = c(30, 12, 8),
    cases = c(30, 13, 7)
  ),
  community = setNames((seq_along(genera) + 4)^-1.5, genera),
  causal = names(fold_change),
  fold.change = fold_change,
  confounder = samples$age,
  confounder.fold = 1.02,
  batch = samples$diet,
  batch.sd = 0.35,
  theta = 0.003,
  tau = 0.001,
  missing = 0.12,
  seed = 1
)
rownames(samples) <- rownames(study$samples)

# A pipeline does not list the genera that it misses.
as_reported <- function(table) {
  counts <- study$tables[[table]][, study$truth[[paste0("bias.", table)]] > -5]
  storage.mode(counts) <- "integer"
  counts
}
amplicon <- as_reported("amplicon")

# Each metabolite follows three of the 20 most abundant genera, and so the group and the diet.
log_counts <- log(amplicon[, 1:20] + 1)
drivers <- scale(log_counts - rowMeans(log_counts))
loadings <- replicate(30, sample(c(rnorm(3, sd = 0.6), numeric(17))))
signal <- sweep(drivers %*% loadings, 2, runif(30, 10, 16), "+")
metabolome <- round(signal + rnorm(length(signal), sd = 0.5), 2)
colnames(metabolome) <- sprintf("metabolite%02d", 1:30)

example_study <- list(
  amplicon = amplicon,
  shotgun = as_reported("shotgun"),
  metabolome = metabolome,
  samples = samples,
  truth = study$truth
)
save(example_study, file = file.path("data", "example_study.rda"), compress = "xz")
