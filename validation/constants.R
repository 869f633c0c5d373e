# For each constant of the score test, a design that suffers when its piece is switched off.
#
#   Rscript validation/constants.R [--runs=N] [--fresh] [--saved] [PATTERN ...]
#
# src/rust/core/score/src/constants.rs says what each constant does.

helpers <- new.env()
for (file in c("harness.R", "designs.R", "hard-designs.R", "needs-designs.R", "methods.R")) {
  sys.source(file.path("validation", file), helpers)
}

needs <- utils::read.table(
  header = TRUE,
  text = "
  constant            moved  design             measure
  dominant_share      0      dominated          fdr
  wild_share          0      coded-value        sensitivity
  beyond_chance       1e6    sampled-more       fdr
  least_block         1e6    spread-by-group    fdr
  least_kept          0      arm-by-time        sensitivity
  freedom_a_column    1e6    curved-confounder  fdr
  least_bend          0      paper-confounder   sensitivity
  least_left          0      squared-term       sensitivity
  most_promised       0      rare-disease       tail
  enough_carriers     1      rare-crc           sensitivity
  unseen              0      small-6            sensitivity
  smoothest           0      paper-large-shift  fdr
  precision_cap       1e6    origins-one-way    sensitivity
  width               1e3    origins-one-way    fdr
  of_molecules        0      paper-large-shift  fdr
  misfit              0      paper-large-shift  coverage
  least_steady        -1e6   most-fall          wrong.sign
  most_steady         1e6    bloom-40           fdr
  stands_out          1e6    sets-as-strata     tail
  small_study         0      small-5            sensitivity
  to_strongest        0      ibd                global.digits
  promising           1e-9   paper-M3           sensitivity
  penalty             0.01   throat             fdr
  neighbours_penalty  1e6    together-16s       sensitivity
  neighbours_cost     1      throat             fdr
  "
)

gut <- helpers$public$real_study("crc-16s")$counts

# All but the ten most abundant taxa fall, by up to 50 times, as in an inflamed gut.
most_fall <- function(null) {
  drawn <- helpers$halves(gut, 200)()
  causal <- names(sort(colSums(gut), decreasing = TRUE))[-(1:10)]
  effect <- stats::setNames(-stats::runif(length(causal), 0, 4), causal)
  keep <- exp(outer(drawn$samples$trait, effect))
  drawn$counts[, causal] <- helpers$thin(drawn$counts[, causal], keep)
  rownames(drawn$samples) <- rownames(drawn$counts)
  list(tables = drawn["counts"], samples = drawn$samples, causal = causal, effect = effect)
}

sets <- helpers$dealt(gut, trait = rep(c(1, 0, 0, 0, 0), 40), batch = gl(40, 5))
designs <- c(
  helpers$scoreboard_designs(),
  helpers$rare_designs(),
  helpers$stress_designs(),
  helpers$hard_designs(),
  helpers$needs_designs(),
  lapply(list("most-fall" = most_fall, "sets-as-strata" = helpers$planted_in(sets)), helpers$design)
)

measures <- function(study) {
  answer <- helpers$ours()(study, 0.1)
  rows <- answer$rows
  truth <- ifelse(rows$taxon %in% study$causal, study$effect[rows$taxon], 0)
  is_causal <- rows$taxon %in% study$causal
  among_detected <- \(x) sum(x & rows$detected, na.rm = TRUE) / max(sum(rows$detected), 1)
  c(
    sensitivity = mean(study$causal %in% rows$taxon[rows$detected]),
    fdr = among_detected(!is_causal),
    wrong.sign = among_detected(rows$direction * truth < 0),
    tail = mean(rows$p.value[!is_causal] < 0.001),
    coverage = mean((rows$conf.low <= truth & truth <= rows$conf.high)[is_causal]),
    global.digits = -log10(answer$global)
  )
}

cell <- function(constant, moved, design, measure) {
  run <- function(seed) {
    study <- designs[[design]](seed)
    own <- measures(study)[measure]
    before <- options(combiseq.constants = stats::setNames(list(moved), constant))
    on.exit(options(before))
    rbind(own, moved = measures(study)[measure])
  }
  list(runs = if (startsWith(design, "paper")) 50 else 300, run = run)
}

results <- helpers$run_cells("constants", do.call(Map, c(cell, needs)))
summarise <- function(result) {
  change <- helpers$mean_and_error(result["moved", 1, ] - result["own", 1, ])
  data.frame(
    with = mean(result["own", 1, ]),
    without = mean(result["moved", 1, ]),
    se = change[[2]]
  )
}
rows <- cbind(
  needs[match(names(results), needs$constant), ],
  do.call(rbind, lapply(results, summarise))
)
is_bad <- rows$measure %in% c("fdr", "tail", "wrong.sign")
rows$suffers <- ifelse(is_bad, 1, -1) * (rows$without - rows$with) > 2 * rows$se
helpers$report_rows(rows, "constants")
