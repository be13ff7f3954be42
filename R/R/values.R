# Values on their way between R and Python. The Python module omicweft.from_r._values is the other
# half, and describes the form.

encode <- function(x) {
  if (is.null(x) || is.raw(x)) return(x)
  if (inherits(x, "omicweft_node")) return(unclass(x))
  if (!is.null(names(x))) return(encode_dict(x))
  if (is.list(x) || length(x) != 1) return(lapply(x, encode))
  encode_scalar(x)
}

encode_scalar <- function(x) {
  if (!is.atomic(x) || is.na(x)) {
    abort("A setting must be text, a number, TRUE, FALSE or NULL, and cannot be NA.")
  }
  if (is.numeric(x) || is.logical(x)) as.vector(x) else enc2utf8(as.character(x))
}

encode_dict <- function(x) {
  check_named(x)
  list(type = "dict", names = texts(names(x)), items = unname(lapply(x, encode)))
}

check_named <- function(x) {
  if (length(x) && !is_named(x)) abort("Give each setting a name of its own, as in folds = 5.")
}

is_named <- function(x) {
  !is.null(names(x)) && all(nzchar(names(x))) && !anyDuplicated(names(x))
}

# A value that is encoded already.
node <- function(...) {
  structure(list(...), class = "omicweft_node")
}

dict_node <- function(x) {
  do.call(node, encode_dict(x))
}

# reticulate lends Python the matrix's own memory.
assay_node <- function(x) {
  node(type = "assay", values = x)
}

# A list in Python, even of one name.
names_node <- function(x) {
  structure(texts(x), class = "omicweft_node")
}

table_node <- function(x, rows) {
  columns <- lapply(spread_surv(as.list(x)), function(column) {
    # scale() returns a matrix of one column.
    if (is.matrix(column) && ncol(column) == 1) dim(column) <- NULL
    if (methods::is(column, "Rle")) S4Vectors::decode(column) else column
  })
  columns <- Filter(function(column) is.atomic(column) && is.null(dim(column)), columns)
  names(columns) <- make.unique(as.character(names(columns)))
  columns <- columns[nzchar(names(columns))]
  node(type = "table", rows = texts(rows), columns = encode_dict(lapply(columns, column_node)))
}

column_node <- function(x) {
  if (inherits(x, "difftime")) x <- as.numeric(x)
  if (is.numeric(x) || is.logical(x)) return(node(type = typeof(x), bytes = bytes(x)))
  text <- as.character(x)
  known <- if (is.factor(x)) levels(x) else unique(text)
  known <- known[!is.na(known)]
  node(
    type = if (is.factor(x)) "factor" else "character",
    levels = texts(known), ordered = is.ordered(x), bytes = bytes(match(text, known) - 1)
  )
}

texts <- function(x) {
  as.list(enc2utf8(as.character(x)))
}

bytes <- function(x) {
  x <- as.double(x)
  # NumPy takes R's NA for a signalling NaN, and warns of it.
  x[is.na(x)] <- NaN
  writeBin(x, raw())
}

decode <- function(x) {
  if (!is.list(x)) return(x)
  switch(x$type,
    dict = stats::setNames(lapply(x$items, decode), as.character(x$names)),
    table = list2DF(decode(x$columns)),
    matrix = matrix(
      numbers(x$bytes), length(x$rows),
      dimnames = list(as.character(x$rows), as.character(x$columns))
    ),
    decode_column(x, numbers(x$bytes))
  )
}

decode_column <- function(x, values) {
  known <- as.character(x$levels)
  switch(x$type,
    factor = factor(known[values + 1], known, ordered = x$ordered),
    character = known[values + 1],
    logical = as.logical(values),
    integer = if (all(abs(values) < 2^31, na.rm = TRUE)) as.integer(values) else values,
    values
  )
}

numbers <- function(raw) {
  values <- readBin(raw, "double", length(raw) / 8)
  values[is.na(values)] <- NA
  values
}

# Gives the columns that hold classes the type of the user's target, and makes risk groups factors.
# `about` is a result or a model.
with_labels <- function(table, about) {
  if (is.null(about$labels)) return(table)
  columns <- c("higher_in", switch(about$task,
    classification = c("prediction", "truth", "class"),
    survival = c("prediction", "group")
  ))
  for (name in intersect(columns, names(table))) {
    table[[name]] <- as_labels(table[[name]], about$labels)
  }
  in_level_order(table, about$labels)
}

as_labels <- function(values, labels) {
  if (is.logical(labels) || is.numeric(labels)) return(as.vector(values, typeof(labels)))
  known <- if (is.factor(labels)) levels(labels) else labels
  values <- as.character(values)
  # An external cohort may have a class that training never saw.
  factor(values, union(known, values[!is.na(values)]), ordered = is.ordered(labels))
}

check_text <- function(x, name) {
  if (!(is.character(x) && length(x) == 1 && !is.na(x))) {
    abort("`", name, "` must be one piece of text.")
  }
  unname(x)
}

check_path <- function(path) {
  path.expand(check_text(path, "path"))
}
