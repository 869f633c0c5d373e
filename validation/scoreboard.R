# The score test beside the other tests, on every design of the three files of designs.
#
#   Rscript validation/scoreboard.R [--runs=N] [--fresh] [--saved] [--ours] [PATTERN ...]
#
# A cell is named by its design, its test, and whether it has effects: `origins.linda.effect`. The
# score test was developed on seeds over 10,000. With every cell, the tables are
# saved in the folder validation/results. With --ours, the other tests keep their saved figures.

helpers <- new.env()
for (file in c("harness.R", "designs.R", "hard-designs.R", "needs-designs.R", "methods.R")) {
  sys.source(file.path("validation", file), helpers)
}

nominal <- 0.1
compared <- c(helpers$scoreboard_designs(), helpers$rare_designs())
hard <- c(helpers$hard_designs(), helpers$needs_designs())
designs <- c(compared, helpers$stress_designs(), hard)
is_installed <- \(method) nzchar(system.file(package = method$package))
arguments <- commandArgs(trailingOnly = TRUE)
methods <- if ("--ours" %in% arguments) {
  helpers$methods[1]
} else {
  Filter(is_installed, helpers$methods)
}

# The designs in which the published tests held their FDR before they had their safeguards.
published_holds <- setdiff(
  names(helpers$scoreboard_designs()),
  c("shallow-percent", "bloom-8", "bloom-40", "repeated-switch", "repeated-interaction")
)

# Cells --------------------------------------------------------------------------------------------

outcome <- function(answer, study) {
  share_found <- \(fdr) mean(study$causal %in% names(which(answer$q < fdr)))
  detected <- names(which(answer$q < nominal))
  rbind(c(
    sensitivity = share_found(nominal),
    fdr = sum(!detected %in% study$causal) / max(length(detected), 1),
    p.global = c(answer$global, NA)[1],
    tail = if (is.null(answer$p)) NA else mean(answer$p < 0.001, na.rm = TRUE),
    if (!is.null(answer$rows)) c(at.20 = share_found(0.2), estimates(answer$rows, study))
  ))
}

# Against the planted effects, where those are fold changes for one unit of the trait.
estimates <- function(rows, study) {
  is_causal <- rows$taxon %in% study$causal
  truth <- ifelse(is_causal, study$effect[rows$taxon], 0)
  truth[is_causal & is.factor(study$samples$trait)] <- NA
  covers <- rows$conf.low <= truth & truth <= rows$conf.high
  found <- rows[rows$detected & !rows$joint, ]
  presence <- ifelse(is_causal, c(study$presence, NA)[rows$taxon], 0)
  holds <- rows$presence.low - 1e-6 <= presence & presence <= rows$presence.high + 1e-6
  c(
    ratio = stats::median((rows$estimate / truth)[is_causal], na.rm = TRUE),
    cover.causal = mean(covers[is_causal], na.rm = TRUE),
    cover.others = mean(covers[!is_causal], na.rm = TRUE),
    presence.causal = mean(holds[is_causal], na.rm = TRUE),
    presence.others = mean(holds[!is_causal], na.rm = TRUE),
    strong = sum(rows$p.abundance < 0.01, na.rm = TRUE),
    holds.zero = sum(
      rows$p.abundance < 0.01 & rows$conf.low <= 0 & rows$conf.high >= 0,
      na.rm = TRUE
    ),
    contradicts = sum(found$estimate < found$conf.low | found$estimate > found$conf.high)
  )
}

runs_of <- function(design, method, null) {
  if (!null) {
    methods[[method]]$runs
  } else if (design %in% names(hard)) {
    300
  } else {
    1000
  }
}

cell <- function(design, method, null, times = 1, first = 0) {
  test <- if (null) helpers$score_alone else methods[[method]]$test
  run <- function(i) {
    study <- designs[[design]](first + i, null)
    # A rival that does not take the design, or fails on the data set, has no outcome.
    answer <- if (method == "score") test(study, nominal) else try(test(study, nominal), TRUE)
    outcome(if (is.list(answer)) answer, study) * if (is.list(answer)) 1 else NA
  }
  list(runs = times * runs_of(design, method, null), run = run)
}

same_null <- helpers$same_null(designs)

cross <- \(...) expand.grid(..., stringsAsFactors = FALSE)
grid <- rbind(
  cross(design = names(designs), method = "score", null = FALSE),
  cross(design = unique(same_null), method = "score", null = TRUE),
  cross(design = names(compared), method = setdiff(names(methods), "score"), null = FALSE)
)
rownames(grid) <- with(grid, paste(design, method, ifelse(null, "null", "effect"), sep = "."))
cells_of <- \(grid) stats::setNames(do.call(Map, c(cell, grid)), rownames(grid))

# The mean of a measure over the data sets, and its standard error.
rate <- function(result, measure, of = identity) {
  x <- stats::na.omit(of(if (measure %in% colnames(result)) result[1, measure, ] else NA))
  c(helpers$mean_and_error(x), n = length(x))
}

level <- function(result) rate(result, "p.global", \(p) p <= 0.05)[["mean"]]

# Where nothing changes, the false discovery rate is the chance of any detection.
holds_fdr <- function(result) {
  fdr <- rate(result, "fdr")
  isTRUE(fdr[["mean"]] - 2 * fdr[["se"]] <= nominal + 0.01)
}

is_valid <- function(result, name) {
  if (!grid[name, "null"]) {
    return(holds_fdr(result))
  }
  is_hard <- grid[name, "design"] %in% names(hard)
  level(result) <= 0.07 &&
    rate(result, "tail")[["mean"]] <= 0.0015 &&
    (!is_hard || holds_fdr(result))
}

results <- helpers$run_cells("scoreboard", cells_of(grid), arguments)

# A valid test fails a cell now and then, so three times as many fresh data sets decide.
own <- names(results)[grid[names(results), "method"] == "score"]
failed <- grid[own[!as.logical(Map(is_valid, results[own], own))], ]
again <- if (nrow(failed) > 0 && !any(startsWith(arguments, "--runs"))) {
  larger <- cbind(failed, times = 3, first = 1000)
  helpers$run_cells("scoreboard-again", cells_of(larger), grep("^--", arguments, value = TRUE))
}

# Report -------------------------------------------------------------------------------------------

result_of <- \(design, method = "score") results[[paste(design, method, "effect", sep = ".")]]

validity <- function(design) {
  names <- c(paste0(design, ".score.effect"), paste0(same_null[[design]], ".score.null"))
  decisive <- c(again, results)[names]
  mean_of <- \(measure, k = 1) rate(decisive[[k]], measure)[["mean"]]
  total <- \(measure) if (is.null(decisive[[1]])) NA else sum(decisive[[1]][1, measure, ])
  data.frame(
    design,
    sensitivity = mean_of("sensitivity"),
    sensitivity.at.20 = mean_of("at.20"),
    fdr = mean_of("fdr"),
    fdr.se = rate(decisive[[1]], "fdr")[["se"]],
    level = level(decisive[[2]]),
    null.any = mean_of("fdr", 2),
    null.any.se = rate(decisive[[2]], "fdr")[["se"]],
    under.0.001 = mean_of("tail", 2),
    run.again = any(names %in% names(again)),
    valid = all(unlist(Map(is_valid, decisive, names))),
    ratio = stats::median(decisive[[1]][1, "ratio", ], na.rm = TRUE),
    cover.causal = mean_of("cover.causal"),
    cover.others = mean_of("cover.others"),
    presence.causal = mean_of("presence.causal"),
    presence.others = mean_of("presence.others"),
    holds.zero = total("holds.zero") / total("strong"),
    contradicts = total("contradicts")
  )
}

# `lead` is the score test's sensitivity less the rival's, on the data sets that both had.
beside <- function(design, method) {
  rival <- result_of(design, method)
  lead <- rate(rival, "sensitivity", \(x) result_of(design)[1, "sensitivity", ][seq_along(x)] - x)
  fdr <- rate(rival, "fdr")
  data.frame(
    design,
    method,
    data.sets = fdr[["n"]],
    sensitivity = rate(rival, "sensitivity")[["mean"]],
    fdr = fdr[["mean"]],
    fdr.se = fdr[["se"]],
    holds = holds_fdr(rival),
    lead = lead[["mean"]],
    lead.se = lead[["se"]],
    beaten = holds_fdr(rival) && isTRUE(lead[["mean"]] + 2 * lead[["se"]] < -0.05)
  )
}

ran <- grid[names(results), ]
ran <- ran[!ran$null & ran$design %in% ran$design[ran$method == "score" & !ran$null], ]
tables <- list(
  validity = do.call(rbind, lapply(ran$design[ran$method == "score"], validity)),
  scoreboard = do.call(rbind, Map(beside, ran$design, ran$method))
)
tables$scoreboard <- tables$scoreboard[tables$scoreboard$data.sets > 0, ]
helpers$report_rows(tables$validity, "validity")
helpers$report_rows(
  helpers$with_saved_rivals(
    tables$scoreboard,
    "scoreboard",
    c("lead", "lead.se", "beaten")
  ),
  "scoreboard"
)

board <- helpers$read_results("scoreboard")
board <- split(board[board$design %in% published_holds, ], ~method)
cat(sprintf(
  "Over %d designs the saved score test has %.2f times the sensitivity of LOCOM or Com-2seq.\n",
  nrow(board$locom),
  sum(board$score$sensitivity) / sum(board$locom$sensitivity)
))
