# A sheet of an Excel workbook, written out as text to be read like any other.

open_workbook <- function(file, to) {
  check_suggested("readxl", "to read an Excel workbook")
  arguments <- list(file$path, file$sheet, file$kind == "xls")
  book <- if (file$kind == "xls") {
    check_suggested("callr", "to read an old Excel workbook")
    call_apart(read_workbook_cells, arguments)
  } else {
    tryCatch(do.call(read_workbook_cells, arguments), error = conditionMessage)
  }
  if (is.character(book)) {
    abort_file(file, "could not be read as an Excel workbook", book)
  }
  if (file$verbose && is.null(file$sheet) && length(book$sheets) > 1) {
    inform_combiseq(
      "Read the sheet {first_few(book$sheet)} of {.file {file$label}}. {.arg sheet} chooses among
       {first_few(book$sheets)}."
    )
  }
  cells <- lapply(book$columns, cells_as_text)
  quoted <- lapply(cells, \(x) paste0("\"", gsub("\"", "\"\"", x, fixed = TRUE), "\""))
  writeLines(do.call(paste, c(unname(quoted), sep = "\t")), to, useBytes = TRUE)
  # Excel's own numbers leave no doubt about the point, but those typed as text do.
  typed <- unlist(lapply(book$columns, \(x) rapply(x, identity, "character")))
  if (!nzchar(file$dec) && !any(grepl("^[0-9.,]*[0-9][.,][0-9]+$", typed))) {
    file$dec <- "."
  }
  utils::modifyList(file, list(kind = "text", sep = "\t"))
}

# Each cell keeps its own type, since as text a date would be a number of days. It may run without
# this package.
read_workbook_cells <- function(path, sheet, is_old) {
  read <- if (is_old) readxl::read_xls else readxl::read_xlsx
  sheets <- readxl::excel_sheets(path)
  # A cover or an empty sheet may come first.
  for (sheet in if (is.null(sheet)) c(sheets, sheets[1]) else list(sheet)) {
    columns <- read(path, sheet, col_names = FALSE, col_types = "list", .name_repair = "minimal")
    if (all(dim(columns) > 1)) break
  }
  list(columns = as.list(columns), sheet = sheet, sheets = sheets)
}

cells_as_text <- function(cells) {
  dated <- vapply(cells, is.object, TRUE)
  numbers <- vapply(cells, is.double, TRUE) & !dated
  text <- character(length(cells))
  text[!dated & !numbers] <- as.character(unlist(cells[!dated & !numbers]))
  text[numbers] <- as_names(as.double(unlist(cells[numbers])))
  times <- format(.POSIXct(round(as.double(unlist(cells[dated]))), "UTC"), "%Y-%m-%d %H:%M:%S")
  # A time of day alone comes on the day before Excel's first.
  text[dated] <- sub("^1899-12-3. | 00:00:00$", "", times)
  replace(text, is.na(text), "")
}
