//! `squarecert generate`

use std::path::PathBuf;

use clap::Args;
use squarecert_formats::{extension, write_cnf, write_gset, write_wcnf};

use super::arguments::{RandomModel, count};
use super::session::Session;
use super::{Exit, exit, output};
use crate::random::{Family, Instance, Recipe};
use crate::write_assignment;

/// Write a random instance
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert generate sat --arity 3 -n 100 -m 5000 --output random.cnf
  squarecert generate nae -k 3 -n 3000 -m 14000 --model regular -o nae.cnf.gz
  squarecert generate cut -n 1e6 -m 5e6 --output graph.txt")]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub(super) struct Generate {
    #[command(subcommand)]
    kind: Option<super::generate_tensor::Kind>,

    /// sat, xor, nae, cut, majority, or a truth table such as table:0110
    #[arg(required = true)]
    predicate: Option<Family>,

    /// The number of variables
    #[arg(short, required = true, value_parser = count)]
    n: Option<usize>,

    /// The number of constraints
    #[arg(short, required = true, value_parser = count)]
    m: Option<usize>,

    #[command(flatten)]
    model: RandomModel,

    /// The same seed gives the same file
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// The file. It is CNF, or WCNF if named *.wcnf; a cut is a gset graph unless named *.cnf or *.wcnf
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Write the planted assignment here, as one 0 or 1 per variable
    #[arg(long, value_name = "OUT", requires = "planted")]
    solution: Option<PathBuf>,
}

impl Generate {
    pub fn run(self) -> Exit {
        if let Some(kind) = self.kind {
            return kind.run();
        }
        let (Some(family), Some(variables), Some(constraints)) = (self.predicate, self.n, self.m) else {
            unreachable!("the parser requires them");
        };
        let recipe = Recipe { variables, constraints, seed: self.seed, ..self.model.recipe(family)? };
        let session = Session::start(f64::INFINITY)?;
        output::prepare(&[], self.solution.iter().chain([&self.output]).map(PathBuf::as_path))?;
        let Instance { problem, planted } =
            session.all_or_nothing(self.output.display(), "it was written", || recipe.generate())?;
        let comments = [command(&recipe)];
        session.write_unless_interrupted(&self.output, |out| match extension(&self.output).as_deref() {
            Some("wcnf") => write_wcnf(&problem, &comments, out),
            name if recipe.family == Family::Cut && name != Some("cnf") => write_gset(&problem, out),
            _ => write_cnf(&problem, &comments, out),
        })?;
        if let Some((path, planted)) = self.solution.zip(planted) {
            write_assignment(path, &planted)?;
        }
        Ok(exit::SUCCESS)
    }
}

/// The command that draws the instance again.
fn command(recipe: &Recipe) -> String {
    let Recipe { family, arity, variables, constraints, model, repeats, planted, seed } = recipe;
    let (model, repeats) = (model.name(), if *repeats { " --repeats" } else { "" });
    let planted = planted.map(|noise| format!(" --planted {noise}")).unwrap_or_default();
    let sizes = format!("--arity {arity} -n {variables} -m {constraints}");
    format!("squarecert generate {family} {sizes} --model {model}{repeats}{planted} --seed {seed}")
}
