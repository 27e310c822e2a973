//! Names interned to numbers, so that a variable, command, target or property is found by index.

use std::sync::Arc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sym(pub u32);

impl Sym {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// `CMAKE_MATCH_<group>`, for groups 0 to 9.
    pub fn match_group(group: usize) -> Self {
        Self((KNOWN.len() + group) as u32)
    }

    /// `ARGV<position>`, for positions below [`NUMBERED_ARGUMENTS`].
    pub fn argument(position: usize) -> Self {
        Self((KNOWN.len() + MATCH_GROUPS + position) as u32)
    }

    pub fn argument_position(self) -> Option<usize> {
        self.index().checked_sub(Self::argument(0).index()).filter(|position| *position < NUMBERED_ARGUMENTS)
    }
}

pub const MATCH_GROUPS: usize = 10;
pub const NUMBERED_ARGUMENTS: usize = 256;

macro_rules! known_symbols {
    ($($name:ident $(= $text:literal)?)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        /// Names that every table holds at a fixed number.
        #[allow(dead_code, reason = "some comparisons are reached only by their place in a range")]
        pub mod sym {
            $(pub const $name: super::Sym = super::Sym(super::Known::$name as u32);)*
        }

        const KNOWN: &[&str] = &[$([$($text,)? stringify!($name)][0]),*];
    };
}

// The words of conditions come first, grouped as `condition::plan` tests them by range.
known_symbols! {
    NONE = ""
    OPEN = "(" CLOSE = ")" NOT AND OR
    EXISTS IS_DIRECTORY IS_SYMLINK IS_ABSOLUTE COMMAND POLICY TARGET DEFINED
    TEST IS_READABLE IS_WRITABLE IS_EXECUTABLE DIAGNOSTIC
    PATH_EQUAL PATH_IS_PREFIX IN_LIST
    MATCHES LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL
    STRLESS STRLESS_EQUAL STRGREATER STRGREATER_EQUAL STREQUAL
    VERSION_LESS VERSION_LESS_EQUAL VERSION_GREATER VERSION_GREATER_EQUAL VERSION_EQUAL IS_NEWER_THAN

    ARGC ARGV ARGN
    CMAKE_MATCH_COUNT CMAKE_CURRENT_LIST_FILE CMAKE_CURRENT_LIST_DIR CMAKE_PARENT_LIST_FILE
    CMAKE_CURRENT_FUNCTION CMAKE_CURRENT_FUNCTION_LIST_FILE CMAKE_CURRENT_FUNCTION_LIST_DIR
    CMAKE_CURRENT_FUNCTION_LIST_LINE CMAKE_CURRENT_SOURCE_DIR CMAKE_CURRENT_BINARY_DIR
    CMAKE_MODULE_PATH CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES CMAKE_MAXIMUM_RECURSION_DEPTH
    CMAKE_MESSAGE_INDENT CMAKE_MESSAGE_LOG_LEVEL BUILD_SHARED_LIBS
    DEPENDENT_OPTION = "cmake_dependent_option"

    NAME TYPE IMPORTED IMPORTED_GLOBAL ALIASED_TARGET ALIAS_GLOBAL SOURCE_DIR BINARY_DIR LOCATION
    SOURCES INTERFACE_SOURCES LINK_LIBRARIES INTERFACE_LINK_LIBRARIES LINK_OPTIONS INTERFACE_LINK_OPTIONS
    LINK_DIRECTORIES INTERFACE_LINK_DIRECTORIES INCLUDE_DIRECTORIES INTERFACE_INCLUDE_DIRECTORIES
    INTERFACE_SYSTEM_INCLUDE_DIRECTORIES COMPILE_OPTIONS INTERFACE_COMPILE_OPTIONS
    COMPILE_DEFINITIONS INTERFACE_COMPILE_DEFINITIONS COMPILE_FEATURES INTERFACE_COMPILE_FEATURES
    PRECOMPILE_HEADERS INTERFACE_PRECOMPILE_HEADERS MANUALLY_ADDED_DEPENDENCIES
    EXCLUDE_FROM_ALL POSITION_INDEPENDENT_CODE GENERATED LANGUAGE HEADER_FILE_ONLY EXTERNAL_OBJECT
    OUTPUT_NAME PREFIX SUFFIX ENABLE_EXPORTS LINKER_LANGUAGE LINK_FLAGS VARIABLES MACROS SYSTEM
}

pub struct Symbols {
    ids: FxHashMap<Arc<[u8]>, Sym>,
    names: Vec<Arc<[u8]>>,
    spellings: Vec<Spelling>,
}

/// What the look of a name says about a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// `CMAKE_*`.
    Reserved,
    /// Like `WITH_ZLIB`, as the inputs of a project usually are.
    Input,
    Plain,
    /// No identifier.
    Odd,
}

impl Spelling {
    fn of(name: &[u8]) -> Self {
        match name {
            _ if !is_identifier(name) => Self::Odd,
            _ if name.starts_with(b"CMAKE_") => Self::Reserved,
            [b'A'..=b'Z', ..] if name.contains(&b'_') && !name.starts_with(b"ARG_") => Self::Input,
            _ => Self::Plain,
        }
    }
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Self { ids: FxHashMap::default(), names: Vec::new(), spellings: Vec::new() };
        for name in KNOWN {
            symbols.intern(name.as_bytes());
        }
        let groups = (0..MATCH_GROUPS).map(|group| format!("CMAKE_MATCH_{group}"));
        for name in groups.chain((0..NUMBERED_ARGUMENTS).map(|position| format!("ARGV{position}"))) {
            symbols.intern(name.as_bytes());
        }
        symbols
    }
}

impl Symbols {
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Sym> {
        self.ids.get(name).copied()
    }

    pub fn intern(&mut self, name: &[u8]) -> Sym {
        self.find(name).unwrap_or_else(|| {
            let (sym, name) = (Sym(self.names.len() as u32), Arc::<[u8]>::from(name));
            self.spellings.push(Spelling::of(&name));
            self.names.push(name.clone());
            self.ids.insert(name, sym);
            sym
        })
    }

    pub fn name(&self, sym: Sym) -> &[u8] {
        &self.names[sym.index()]
    }

    #[inline]
    pub fn spelling(&self, sym: Sym) -> Spelling {
        self.spellings[sym.index()]
    }

    pub fn string(&self, sym: Sym) -> String {
        String::from_utf8_lossy(self.name(sym)).into_owned()
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }
}

/// Whether text has the usual shape of a variable's name.
#[inline]
pub fn is_identifier(text: &[u8]) -> bool {
    !text.is_empty()
        && text.len() < 120
        && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
