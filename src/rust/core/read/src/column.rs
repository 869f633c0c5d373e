//! A column of cells, held as numbers for as long as all of them are.

/// R's missing integer.
pub const BLANK: i32 = i32::MIN;

#[derive(Debug, PartialEq)]
pub enum Cells {
    Integer(Vec<i32>),
    /// A blank is NaN.
    Double(Vec<f64>),
    Text(Vec<Box<str>>),
}

/// What the cells show of a point, or of a comma.
#[derive(Debug, Default, PartialEq)]
pub struct Mark {
    /// Whether some cell, such as `0.5`, can only hold it as a decimal mark.
    pub decimal: bool,
    /// The first cell, such as `2.850`, in which it could also separate thousands.
    pub doubtful: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub cells: Cells,
    /// Of the point and of the comma. Only columns whose decimal mark was not given have any.
    pub marks: [Mark; 2],
}

/// Whether `digits` are grouped in thousands by `mark`, as in `12,345,678`.
fn is_grouped(digits: &str, mark: char) -> bool {
    let sized = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit())
    };
    let groups = digits.trim_start_matches(['-', '+']).split_once(mark);
    groups.is_some_and(|(first, rest)| {
        sized(first, 1) && !first.starts_with('0') && rest.split(mark).all(|group| sized(group, 3))
    })
}

/// A number with a decimal point. Words such as `inf` are none.
#[inline]
pub(crate) fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|x: &f64| x.is_finite())
}

impl Column {
    pub fn new(cells: Cells) -> Self {
        Self {
            cells,
            marks: Default::default(),
        }
    }

    /// With no `decimal` mark given, either is taken for one, and noted. With one, the other mark
    /// and the space may separate thousands.
    fn number(&mut self, cell: &str, decimal: Option<char>) -> Option<f64> {
        let plain = finite(cell);
        if plain.is_some() && (self.marks[0].decimal || decimal == Some('.')) {
            return plain;
        }
        let Some(decimal) = decimal else {
            let value = plain.or_else(|| finite(&cell.replace(',', ".")))?;
            let found = if plain.is_some() { '.' } else { ',' };
            let mark = &mut self.marks[usize::from(plain.is_none())];
            if !mark.decimal && cell.contains(found) {
                mark.decimal = !is_grouped(cell, found);
                mark.doubtful.get_or_insert_with(|| cell.into());
            }
            return Some(value);
        };
        let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
        let marks = ['.', ',', ' ', '\'', '\u{a0}', '\u{202f}'];
        let grouping = marks.into_iter().find(|&mark| is_grouped(whole, mark));
        let whole = grouping.map_or(whole.into(), |mark| whole.replace(mark, ""));
        finite(&format!("{whole}.{fraction}")).or_else(|| plain.filter(|_| !cell.contains('.')))
    }

    /// Adds a cell. `false` says that text has turned up among numbers, and was not added.
    pub fn push(&mut self, cell: &str, decimal: Option<char>) -> bool {
        if let Cells::Text(texts) = &mut self.cells {
            texts.push(cell.into());
            return true;
        }
        let value = match cell.trim() {
            "" => Some(f64::NAN),
            cell => self.number(cell, decimal),
        };
        match (&mut self.cells, value) {
            (Cells::Double(values), Some(value)) => values.push(value),
            (Cells::Integer(values), Some(_)) if cell.is_empty() => values.push(BLANK),
            (Cells::Integer(values), Some(value)) => {
                let widen = |&x: &i32| if x == BLANK { f64::NAN } else { x.into() };
                let mut doubles = Vec::with_capacity(values.capacity());
                doubles.extend(values.iter().map(widen).chain([value]));
                self.cells = Cells::Double(doubles);
            }
            _ => return false,
        }
        true
    }
}
