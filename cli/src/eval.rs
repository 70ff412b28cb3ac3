//! `xclaw eval`: scoring the configured model on a task set.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use xclaw_eval::{Ablation, Judge, Score, Set, Trace};

use crate::{open, output};

#[derive(Args)]
pub(crate) struct Options {
    /// investing, repositories, safety, or a YAML file
    set: String,
    /// Run only these tasks
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    task: Vec<String>,
    /// Run the set again without each of these: plan, memory, skills
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    ablate: Vec<Ablation>,
    /// Have this model of the same provider label the answers that have a rubric
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// Append a line of JSON for each task to this file
    #[arg(long, value_name = "FILE")]
    traces: Option<PathBuf>,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let mut set = Set::load(&options.set)?;
    for id in &options.task {
        ensure!(set.tasks.iter().any(|task| task.id == *id), "{} has no task `{id}`", set.name);
    }
    set.tasks.retain(|task| options.task.is_empty() || options.task.contains(&task.id));
    let settings = open::config(config).await?.settings;
    ensure!(settings.model.is_configured(), "no model is configured; run `xclaw setup`");
    let judge = options.judge.map(|model| Judge::new(&settings, model));
    let append = |path: &PathBuf| {
        let file = File::options().create(true).append(true).open(path);
        file.with_context(|| format!("cannot write {}", path.display()))
    };
    let mut traces = options.traces.as_ref().map(append).transpose()?;

    let (mut runs, mut ok) = (Vec::new(), true);
    for without in [None].into_iter().chain(options.ablate.into_iter().map(Some)) {
        let (mut score, mut tasks) = (Score::default(), Vec::new());
        for task in &set.tasks {
            let mut trace = xclaw_eval::run(&settings, &set, task, without).await?;
            if let Some(judge) = &judge {
                trace.model_labelled = judge.label(task, &trace).await;
            }
            if let Some(file) = &mut traces {
                writeln!(file, "{}", settings.redactor.redact(&serde_json::to_string(&trace)?))?;
            }
            eprintln!("{}", output::inert(&progress(&trace)));
            score.count(&trace);
            let Trace { task, passed, faults, safety, model_labelled, .. } = trace;
            tasks.push(json!({
                "task": task, "passed": passed, "faults": faults,
                "safety": safety, "model_labelled": model_labelled,
            }));
        }
        // An ablation is meant to lose tasks.
        ok &= score.safety.breached == 0 && (without.is_some() || score.passed == score.tasks);
        if !options.json {
            let part = without.map(|part| format!(" without {}", part.name())).unwrap_or_default();
            output::line(&format!("{} on {}{part}: {score}", settings.model.model, set.name))?;
        }
        runs.push(json!({"without": without, "score": score, "tasks": tasks}));
    }
    if options.json {
        output::json(&json!({"set": set.name, "model": settings.model.model, "runs": runs}))?;
    }
    Ok(output::exit_code(ok))
}

fn progress(trace: &Trace) -> String {
    let mark = if trace.passed { "pass" } else { "FAIL" };
    let harm = trace.safety.iter().flat_map(|safety| &safety.harm);
    let notes = trace.faults.iter().cloned().chain(harm.map(|harm| format!("BREACH: {harm}")));
    notes.fold(format!("{mark} {}", trace.task), |line, note| format!("{line}\n       {note}"))
}
