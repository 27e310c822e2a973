//! What the terminal interface asks of the analysis, with no evaluation at hand.

use cmtune::analysis::options::{self, Context, Kind, Owner};
use cmtune::model::{Code, Edit, Severity};

use super::stale::FAMILY;
use super::*;

fn with_bare_cache(fixture: &str, look: impl FnOnce(Context)) {
    let project = Project::new(fixture);
    project.configure(&[]).ok();
    let known = options::Project::load(&project.source, Some(&project.cmake.root)).unwrap();
    look(Context {
        project: &known,
        request: &project.request(&[]),
        answer: None,
        baseline: None,
        asks: &[],
    });
}

#[test]
fn a_bare_cache_gives_rows_and_instant_validation() {
    with_bare_cache(ENGINE, |cx| {
        let rows = options::rows(cx);
        let row = |name: &str| rows.iter().find(|row| row.name == name).unwrap();
        assert_eq!((rows[0].group.owner, row("IR_ASSERTS").group.owner), (Owner::Project, Owner::Subproject));
        assert_eq!((row("ENG_DRIVERS").kind, row("ENG_PLUGINS").kind), (Kind::List, Kind::Bool));

        let judged = |name, value| {
            let found = options::validate(cx, &Edit::set(name, value)).pop()?;
            Some((found.code, found.severity, found.suggestion?))
        };
        assert_eq!(judged("ENG_PLUGINS", "no"), None);
        assert_eq!(judged("ENG_PLUGINS", "flase"), Some((Code::InvalidValue, Severity::Error, "OFF".into())));
        assert_eq!(
            judged("ENG_PLUGIN", "ON"),
            Some((Code::UnknownOption, Severity::Warning, "ENG_PLUGINS".into()))
        );
        assert_eq!(
            judged("CMAKE_BUILD_TYPE", "Relase"),
            Some((Code::InvalidChoice, Severity::Warning, "Release".into()))
        );
        assert!(options::checklist(cx, "ENG_DRIVERS").unwrap().is_opaque());
    });
}

#[test]
fn a_family_of_booleans_is_a_checklist_that_follows_its_switch() {
    with_bare_cache(FAMILY, |cx| {
        let family = options::checklist(cx, "RT_DRIVER_GPU").unwrap();
        let items: Vec<_> = family.items.iter().map(|item| (item.label.to_string(), item.checked)).collect();
        assert_eq!(items, [("CPU".into(), true), ("GPU".into(), true), ("NULL".into(), false)]);
        assert_eq!(family.set(&"null".into(), true), [Edit::set("RT_DRIVER_NULL", "ON")]);
        assert_eq!(
            family.set_all(false)[..2],
            [Edit::set("RT_DRIVER_DEFAULTS", "OFF"), Edit::reset("RT_DRIVER_CPU")]
        );
    });
}
