//! The session as the terminal interface uses it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use cmtune::cmake::Isolation;
use cmtune::model::{Code, Edit, Source};
use cmtune::session::*;

use super::*;

struct Front {
    live: Live,
    woken: mpsc::Receiver<()>,
    notices: Vec<String>,
    finished: Option<Finished>,
}

impl Front {
    fn open(project: &Project) -> Self {
        let (wake, woken) = mpsc::channel();
        let session = Session::open(Setup { path: Some(project.build.clone()), ..Setup::default() }).unwrap();
        let live = Live::new(session, move || wake.send(()).unwrap_or_default());
        Self { live, woken, notices: Vec::new(), finished: None }
    }

    /// Polls only when woken, so a missing wake-up fails the test.
    #[track_caller]
    fn until<T>(&mut self, mut ready: impl FnMut(&mut Self) -> Option<T>) -> T {
        loop {
            if let Some(result) = ready(self) {
                return result;
            }
            self.woken.recv_timeout(Duration::from_secs(120)).expect("a wake-up");
            for event in self.live.poll() {
                match event {
                    Event::Progress(Progress::Notice(notice)) => self.notices.push(notice),
                    Event::Finished(finished) => self.finished = Some(finished),
                    _ => {}
                }
            }
        }
    }

    #[track_caller]
    fn report(&mut self, wanted: impl Fn(&Report) -> bool) -> Arc<Report> {
        self.until(|front| {
            let report = front.live.report().filter(|_| front.live.is_current());
            report.filter(|report| !report.is_pending() && report.has_fixes && wanted(report)).cloned()
        })
    }

    fn stage(&mut self, name: &str, value: &str) {
        self.live.change(|session| session.stage(vec![Edit::set(name, value)])).unwrap();
    }

    fn run(&mut self, job: Job) -> Finished {
        assert!(self.live.start(job));
        self.until(|front| front.finished.take())
    }

    fn configure(&mut self) -> Ending {
        match self.run(Job::Apply(ApplyOptions { scrutiny: Scrutiny::None, ..ApplyOptions::default() })) {
            Finished::Applied(applied) => applied.ending,
            _ => panic!("the configure did not end by itself"),
        }
    }
}

fn configured() -> Project {
    let project = Project::new(SHOWS);
    project.configure(&[]).ok();
    project
}

fn has_target(report: &Report, name: &str) -> bool {
    report.staged.outcome.graph.as_ref().is_some_and(|graph| graph.find(name).is_some())
}

#[test]
fn edits_are_answered_fixed_and_undone_without_touching_the_directory() {
    let project = configured();
    let snapshot = Snapshot::of(&project.build);
    let mut front = Front::open(&project);
    front.stage("ALL_PARTS", "ON");
    front.stage("PART", "OFF");
    let report = front.report(|_| true);
    assert_eq!(report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), [Code::Overridden]);
    assert!(report.findings[0].fix.is_some() && has_target(&report, "part"));

    assert!(front.live.change(Session::undo).unwrap() && front.live.change(Session::undo).unwrap());
    assert!(!front.live.has_unsaved_edits() && front.report(|_| true).diff().is_empty());
    assert!(front.live.change(Session::redo).unwrap() && front.live.has_unsaved_edits());
    front.stage("ALL_PARTS", "OFF");
    assert!(front.live.plan().edits.is_empty(), "toggling back leaves nothing staged");
    assert!(front.live.change(|session| session.stage(vec![Edit::set("WORD", "a\nb")])).is_err());
    snapshot.assert_unchanged();
}

#[test]
fn a_what_if_is_evaluated_once() {
    let project = configured();
    let mut front = Front::open(&project);
    let edits = [Edit::set("ALL_PARTS", "ON")];
    let what_if = front.until(|front| front.live.what_if(&edits));
    assert_eq!(what_if.targets_gained.as_deref(), Some(&["part".to_owned()][..]));
    let remembered = front.live.evaluator().unwrap()(&edits).unwrap();
    front.stage("ALL_PARTS", "ON");
    assert!(Arc::ptr_eq(&front.report(|_| true).staged.outcome, &remembered.outcome));
}

#[test]
fn edits_stay_staged_after_a_failed_configure_and_go_after_a_good_one() {
    let project = configured();
    let mut front = Front::open(&project);
    front.stage("WORD", "staged");
    front.stage("BROKEN", "ON");
    assert_eq!(front.configure(), Ending::Failed);
    let report = front.report(|_| true);
    assert_eq!(
        (report.staged.outcome.source, report.findings[0].code),
        (Source::Cmake, Code::ConfigureError)
    );
    assert_eq!(front.live.plan().edits.len(), 2);

    front.live.change(|session| session.unstage("BROKEN")).unwrap();
    assert_eq!(front.configure(), Ending::Configured);
    let report = front.report(|_| true);
    assert!(report.staged.outcome.source == Source::Cmake && report.staged.provenance.is_some());
    assert!(!front.live.has_unsaved_edits());
    assert_eq!(built(&project), "staged");
    assert_eq!(front.notices, [""; 0]);

    let mut reopened = Front::open(&project);
    reopened.report(|report| report.staged.outcome.source == Source::Cmake && has_target(report, "show"));
}

#[test]
fn a_scratch_run_confirms_the_staged_edits() {
    let project = configured();
    let mut front = Front::open(&project);
    front.stage("PART", "ON");
    let confinable = cmtune::sys::confine::obstacle().is_none();
    let isolation = if confinable { Isolation::Confined } else { Isolation::Unconfined };
    assert!(matches!(front.run(Job::Confirm(isolation)), Finished::Confirmed(_)));
    assert!(has_target(&front.report(|report| report.staged.outcome.source == Source::Cmake), "part"));
    assert_cached(&project, &[("PART", "OFF")]);
}

#[test]
fn changes_by_other_programs_are_noticed_unasked() {
    let project = configured();
    project.write("sub/more.cmake", "");
    let mut front = Front::open(&project);
    front.stage("WORD", "staged");
    front.report(|_| true);
    let lists = fs::read_to_string(project.source.join("CMakeLists.txt")).unwrap();
    project.write("CMakeLists.txt", lists + "add_custom_target(added)\ninclude(sub/more.cmake)\n");
    front.report(|report| has_target(report, "added"));
    project.write("sub/more.cmake", "add_custom_target(more)");
    front.report(|report| has_target(report, "more"));

    project.configure(&["-DPART=ON"]).ok();
    let report = front.report(|report| has_target(report, "part"));
    assert_eq!(report.staged.outcome.cache["WORD"].value, "staged");
    assert!(front.notices.iter().any(|notice| notice.contains("PART")), "{:?}", front.notices);
    assert_eq!(front.configure(), Ending::Configured);
    assert_cached(&project, &[("WORD", "staged"), ("PART", "ON")]);
}

#[test]
fn quitting_during_a_configure_waits_for_the_rollback() {
    let project = configured();
    let before = cache_bytes(&project);
    let mut front = Front::open(&project);
    front.stage("SLOW", "ON");
    front.live.start(Job::Apply(ApplyOptions { scrutiny: Scrutiny::None, ..ApplyOptions::default() }));
    wait_until(|| project.build.join("waiting").exists());
    drop(front);
    assert!(cache_bytes(&project) == before);
}

#[test]
fn edits_are_answered_while_the_build_of_an_apply_runs() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(waits NONE)
        set(WORD first CACHE STRING "")
        add_custom_target(wait ALL sh ${CMAKE_SOURCE_DIR}/wait.sh ${WORD})
        //- wait.sh
        while [ ! -e go ]; do sleep 0.05; done
        "#,
    );
    project.configure(&[]).ok();
    let mut front = Front::open(&project);
    front.stage("WORD", "applied");
    front.live.start(Job::Apply(ApplyOptions { build: Some(Default::default()), ..ApplyOptions::default() }));
    front.until(|front| matches!(front.live.job(), Some(Job::Build(_))).then_some(()));
    assert!(!front.live.has_unsaved_edits());
    front.stage("WORD", "meanwhile");
    front.report(|report| report.staged.outcome.cache["WORD"].value == "meanwhile");
    project.write("../build/go", "");
    let finished = front.until(|front| front.finished.take());
    assert!(matches!(finished, Finished::Applied(applied) if applied.built == Some(true)));
    assert_eq!(front.live.plan().edits, [Edit::set("WORD", "meanwhile")]);
}
