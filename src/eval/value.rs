//! Values during an evaluation. They are borrowed from the code or an arena, so copying is free.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use bstr::BStr;

use super::commands::string::has_expression;
use super::flow::Flow;
use super::symbols::Sym;

#[derive(Clone, Copy, Default)]
pub struct Val<'a> {
    pub text: &'a [u8],
    pub flow: Flow,
    pub tag: Tag,
}

/// What is already known of a text: its symbol, and whether it needs splitting.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tag(u32);

impl Tag {
    const QUOTED: u32 = 1 << 31;
    const SINGLE: u32 = 1 << 30;
    const UNSET: u32 = 1 << 29;
    const PLAIN: u32 = 1 << 28;
    const SYMBOL: u32 = Self::PLAIN - 1;

    /// Not empty, and without a semicolon.
    pub const ITEM: Self = Self(Self::SINGLE);

    /// For a name that is one list item.
    pub fn named(name: Sym) -> Self {
        Self(name.0 | Self::SINGLE)
    }

    pub fn quoted(self, quoted: bool) -> Self {
        Self(self.0 & !Self::QUOTED | if quoted { Self::QUOTED } else { 0 })
    }
}

impl<'a> Val<'a> {
    pub const EMPTY: Self = Self::new(b"");
    /// The absence of a value. It has a flow too, as an absence can be a guess.
    pub const UNSET: Self = Self { text: b"", flow: Flow::NONE, tag: Tag(Tag::UNSET) };

    pub const fn new(text: &'a [u8]) -> Self {
        Self { text, flow: Flow::NONE, tag: Tag(0) }
    }

    pub const fn word(text: &'a str) -> Self {
        Self::new(text.as_bytes())
    }

    /// Other text from the same sources.
    #[inline]
    pub fn with_text(self, text: &'a [u8]) -> Self {
        Self { text, flow: self.flow, tag: Tag(0) }
    }

    #[inline]
    pub fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    #[inline]
    pub fn quoted(self, quoted: bool) -> Self {
        Self { tag: self.tag.quoted(quoted), ..self }
    }

    #[inline]
    pub fn symbol(self) -> Option<Sym> {
        Some(self.tag.0 & Tag::SYMBOL).filter(|id| *id != 0).map(Sym)
    }

    /// As an argument: it was written in quotes or brackets.
    #[inline]
    pub fn is_quoted(self) -> bool {
        self.tag.0 & Tag::QUOTED != 0
    }

    #[inline]
    pub fn is_single_item(self) -> bool {
        self.tag.0 & Tag::SINGLE != 0
    }

    /// The same, knowing whether it holds a generator expression, so that no one need fetch the text later.
    #[inline]
    pub fn examined(self) -> Self {
        Self { tag: Tag(self.tag.0 | if self.has_expression() { 0 } else { Tag::PLAIN }), ..self }
    }

    #[inline]
    pub fn has_expression(self) -> bool {
        self.tag.0 & Tag::PLAIN == 0 && has_expression(self.text)
    }

    #[inline]
    pub fn if_set(self) -> Option<Self> {
        (self.tag.0 & Tag::UNSET == 0).then_some(self)
    }

    #[inline]
    pub fn is(self, word: &str) -> bool {
        self.text == word.as_bytes()
    }

    pub fn lossy(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.text)
    }
}

/// The same text from the same sources.
impl PartialEq for Val<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.flow, self.if_set().is_some()) == (other.flow, other.if_set().is_some())
            && (std::ptr::eq(self.text, other.text) || self.text == other.text)
    }
}

impl Deref for Val<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.text
    }
}

impl AsRef<[u8]> for Val<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.text
    }
}

impl fmt::Display for Val<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        BStr::new(self.text).fmt(f)
    }
}
