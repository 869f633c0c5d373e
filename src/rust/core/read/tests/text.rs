//! The fast splitter and its parser of counts, against cells that are known.

use combiseq_compute::Monitor;
use combiseq_read::column::{BLANK, Cells};
use combiseq_read::text::{Layout, columns, first_rows};
use combiseq_read::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn split(text: &str, width: usize, as_text: bool) -> Result<Vec<Cells>> {
    let layout = Layout {
        separator: b',',
        decimal: None,
        skip: 0,
        text: vec![as_text; width],
    };
    let columns = columns(text, layout, &Monitor::default())?;
    Ok(columns.into_iter().map(|column| column.cells).collect())
}

fn written(cell: &str, always_quoted: bool) -> String {
    match always_quoted || cell.trim_start().starts_with('"') || cell.contains([',', '\n', '\r']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.into(),
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn cells_come_back_as_written(
        rows in vec(vec("[a,\" é\n\r]{0,5}|b{250,270}", 3), 1..80),
        always_quoted: bool,
        end in "\n|\r\n|\r",
    ) {
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row.iter().map(|cell| written(cell, always_quoted)).collect();
            format!("x,{}", cells.join(","))
        };
        let text = rows.iter().map(line).collect::<Vec<_>>().join(&end);
        for (j, cells) in split(&text, 4, true).unwrap().into_iter().skip(1).enumerate() {
            prop_assert_eq!(cells, Cells::Text(rows.iter().map(|row| row[j].as_str().into()).collect()));
        }
    }

    #[test]
    fn numbers_are_those_of_the_standard_parser(cells in vec("[0-9]{1,12}(\\.0|\\.[0-9]{1,2})?", 1..80)) {
        let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
        let found = match split(&cells.join("\n"), 1, false).unwrap().remove(0) {
            Cells::Integer(values) => values.into_iter().map(f64::from).collect(),
            Cells::Double(values) => values,
            Cells::Text(_) => Vec::new(),
        };
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn one_word_makes_a_column_text(before in 0..80_usize, word in "[0-9]{0,3}[/:a-dé][0-9]{0,3}") {
        let mut cells = vec!["007".into(); before];
        cells.push(word.into_boxed_str());
        prop_assert_eq!(split(&cells.join("\n"), 1, false).unwrap(), [Cells::Text(cells)]);
    }

    #[test]
    fn any_text_is_split_or_refused(text in "[01.,\" é#\n\r\u{feff}]{0,60}", separator in "[, ]") {
        let (rows, _) = first_rows(&text, separator.as_bytes()[0]);
        prop_assert!(rows.iter().flat_map(|row| &row.1).all(|cell| str::from_utf8(cell.as_bytes()).is_ok()));
        let fair = |error: Error| matches!(error, Error::Quote(_) | Error::LongRow { .. });
        prop_assert!(split(&text, 3, false).err().is_none_or(fair));
    }
}

#[test]
fn a_short_row_ends_in_blanks() {
    let expected = [vec![1, 3], vec![2, BLANK]].map(Cells::Integer);
    assert_eq!(split("1,2\n\n# note\n3\n", 2, false).unwrap(), expected);
}

#[test]
fn an_open_quote_does_not_swallow_rows() {
    for text in [
        "a,1\nb,\"2\nc,3\n",
        "a,1\n\"b,2\n\"c\",3\n",
        "a,1\nb,\"x\nc,5\" tube\n",
    ] {
        assert!(
            matches!(split(text, 2, true), Err(Error::Quote(2))),
            "{text}"
        );
    }
}
