//! Maps the keys of any keyboard layout to the ASCII characters that the viewer's bindings use.

/// The punctuation that has a binding.
const BOUND_PUNCTUATION: &str = " ,.?+-=";
/// The US position and the letter of each key that AZERTY swaps. Using the position keeps the movement keys together.
const AZERTY_SWAPS: [(char, char); 4] = [('w', 'z'), ('z', 'w'), ('a', 'q'), ('q', 'a')];

/// The binding for a key that types `typed`, and is where a US keyboard has `us_position`.
///
/// A key acts as its label says. If that is not a Latin letter, a digit or bound punctuation, its position decides.
pub fn resolve(typed: Option<char>, us_position: Option<char>) -> Option<char> {
    let Some(typed) = typed.map(|character| character.to_ascii_lowercase()) else {
        return us_position;
    };
    let is_swapped = us_position.is_some_and(|position| AZERTY_SWAPS.contains(&(position, typed)));
    let is_bindable = typed.is_ascii_alphanumeric() || BOUND_PUNCTUATION.contains(typed);
    if is_bindable && !is_swapped {
        Some(typed)
    } else {
        us_position
    }
}

/// The US position of a letter of the standard Cyrillic layout, for Wayland, where minifb reports only the letter.
pub fn us_position_of_cyrillic(letter: char) -> Option<char> {
    let letter = letter.to_lowercase().next()?;
    let mut pairs = "йцукенгшщзфывапролдячсмитьбюі"
        .chars()
        .zip("qwertyuiopasdfghjklzxcvbnm,.s".chars());
    pairs
        .find(|&(cyrillic, _)| cyrillic == letter)
        .map(|(_, us)| us)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_acts_by_its_label_or_else_by_its_position() {
        for (layout, typed, position, expected) in [
            ("US with Caps Lock", 'H', 'h', 'h'),
            ("German", 'y', 'z', 'y'),
            ("German", '+', ']', '+'),
            ("French", 'z', 'w', 'w'),
            ("French", 'é', '2', '2'),
            ("French", 'm', ';', 'm'),
            ("Dvorak", 'o', 's', 'o'),
            ("Greek", 'η', 'h', 'h'),
        ] {
            assert_eq!(
                resolve(Some(typed), Some(position)),
                Some(expected),
                "{layout}"
            );
        }
        assert_eq!(
            ['Р', 'м', 'ю'].map(us_position_of_cyrillic),
            ['h', 'v', '.'].map(Some)
        );
    }
}
