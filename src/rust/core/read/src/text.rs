//! The first rows of delimited text, from which the caller learns its layout, and then its body.

use combiseq_compute::Monitor;

use crate::column::{Cells, Column, finite};
use crate::rows::{Row, Rows};
use crate::{Error, Result, line_ends};

/// Rows that are parsed together, a column at a time.
const BATCH: usize = 32;

/// The first rows, each with the number of its line: enough to get past a preamble, but few of a
/// very wide table. They end early at an open quote, which may be one only with this `separator`.
pub fn first_rows(text: &str, separator: u8) -> (Vec<(usize, Vec<String>)>, Option<Error>) {
    let (mut rows, mut row) = (Rows::new(text, separator), Row::default());
    let (mut found, mut content, mut line, mut counted) = (Vec::new(), 0, 1, 0);
    while content < 18 && (content < 3 || rows.start < 100_000) && found.len() < 5000 {
        if let end @ (Ok(false) | Err(_)) = rows.read(&mut row) {
            return (found, end.err());
        }
        line +=
            line_ends(&text.as_bytes()[std::mem::replace(&mut counted, rows.start)..rows.start]);
        content += usize::from(!row.cell(0).starts_with('#'));
        found.push((
            line,
            (0..row.width())
                .map(|j| row.cell(j).trim().into())
                .collect(),
        ));
    }
    (found, None)
}

pub struct Layout {
    pub separator: u8,
    pub decimal: Option<char>,
    /// The number of rows above the body.
    pub skip: usize,
    /// For each column, whether it is text even if it looks like numbers.
    pub text: Vec<bool>,
}

/// The body, without rows that are only a comment or a code fence. Short rows end in blanks.
pub fn columns(text: &str, mut layout: Layout, monitor: &Monitor) -> Result<Vec<Column>> {
    let (lines, width) = (1 + line_ends(text.as_bytes()), layout.text.len());
    if lines.saturating_sub(layout.skip + 1).saturating_mul(width) > 1 << 31 {
        return Err(Error::Limit("2^31 cells"));
    }
    let cells = |&text: &bool| match text {
        true => Cells::Text(Vec::new()),
        false => Cells::Integer(Vec::with_capacity(lines)),
    };
    let mut columns: Vec<_> = layout.text.iter().map(cells).map(Column::new).collect();
    let (mut rows, mut batch) = (
        Rows::new(text, layout.separator),
        vec![Row::default(); BATCH],
    );
    for _ in 0..layout.skip {
        rows.read(&mut batch[0])?;
    }
    let (mut counts, mut fractions, mut again) =
        (vec![0; BATCH * width], vec![false; width], false);
    for round in 0.. {
        monitor.check()?;
        let mut filled = 0;
        while filled < BATCH && rows.read(&mut batch[filled])? {
            let row = &batch[filled];
            row.counts(&fractions, &mut counts[filled * width..][..width]);
            let remark = row.cell(0).starts_with('#') || row.cell(0).starts_with("```");
            let beyond = row.filled_from(width);
            if let (Some(j), false) = (beyond, remark) {
                return Err(Error::LongRow {
                    line: rows.line(),
                    column: j + 1,
                });
            }
            filled += usize::from(!remark || beyond.is_none() && row.filled_from(1).is_some());
        }
        for (j, column) in columns.iter_mut().enumerate() {
            let all_fit = batch[..filled]
                .iter()
                .zip(counts.chunks(width))
                .all(|(row, counts)| {
                    match (counts[j], &mut column.cells) {
                        (count @ 0.., Cells::Integer(values)) => values.push(count),
                        (count @ 0.., Cells::Double(values)) => values.push(count.into()),
                        (_, Cells::Double(values)) if fractions[j] => match finite(row.cell(j)) {
                            Some(value) => values.push(value),
                            None => return column.push(row.cell(j), layout.decimal),
                        },
                        _ => return column.push(row.cell(j), layout.decimal),
                    }
                    true
                });
            fractions[j] = column.marks[0].decimal || layout.decimal == Some('.');
            if !all_fit {
                (layout.text[j], again) = (true, true);
            }
        }
        if filled < BATCH || again && round == 0 {
            break;
        }
    }
    // Numbers do not keep their spelling, so a column that turned out to be text is read anew.
    if again {
        drop(columns);
        return self::columns(text, layout, monitor);
    }
    Ok(columns)
}
