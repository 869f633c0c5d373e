# Errors, warnings and messages. `message` is a cli template written by us: users' text goes in
# through `{}` interpolation, never into the template itself.

# Every error is a `combiseq_error`, and of one `kind`, as in `combiseq_error_input`:
#   input       an argument or a file is at fault
#   untestable  the input is well formed, but these data cannot show an effect
#   internal    the package or the system failed
abort_combiseq <- function(message, envir = parent.frame(), kind = "input") {
  class <- c(paste0("combiseq_error_", kind), "combiseq_error")
  cli::cli_abort(message, class = class, call = NULL, .envir = envir)
}

abort_untestable <- function(message, envir = parent.frame()) {
  abort_combiseq(message, envir, "untestable")
}

# Evaluates a check of input, where its failure means that the data cannot be tested.
as_untestable <- function(expr) {
  withCallingHandlers(expr, combiseq_error_input = \(error) {
    class(error) <- sub("_input$", "_untestable", class(error))
    stop(error)
  })
}

# A `kind` lets a caller that says the same in its own words leave the warning out.
warn_combiseq <- function(message, envir = parent.frame(), kind = NULL) {
  class <- c(sprintf("combiseq_warning_%s", kind), "combiseq_warning")
  cli::cli_warn(message, class = class, .envir = envir)
}

inform_combiseq <- function(message, envir = parent.frame()) {
  cli::cli_inform(message, class = "combiseq_message", .envir = envir)
}

# For finished text that most calls print: cli would take longer to format it than a small fit.
inform_plain <- function(text) {
  message(structure(
    list(message = paste0(text, "\n"), call = NULL),
    class = c("combiseq_message", "message", "condition")
  ))
}

# Evaluates `expr`. If that raises one of our errors, `message` goes before it, to say where.
in_context <- function(expr, message, envir = parent.frame()) {
  force(envir)
  withCallingHandlers(expr, combiseq_error = \(error) {
    class <- grep("^combiseq_error", class(error), value = TRUE)
    cli::cli_abort(message, class = class, call = NULL, parent = error, .envir = envir)
  })
}
