//! The T-SQL checker must not pass silently: each fault, planted in a script that it accepts, has to be found.

use crate::support::tsql::{Depth, problems};

const SOUND: &str = "
SET QUOTED_IDENTIFIER ON;
GO
IF SCHEMA_ID(N'Läger') IS NULL EXEC(N'CREATE SCHEMA [Läger]');
GO
IF OBJECT_ID(N'[Läger].[Bin]') IS NULL
BEGIN
    CREATE TABLE [Läger].[Bin] ([No] int NOT NULL, [Shelf] nvarchar(9) NULL);
END;
IF NOT EXISTS (SELECT 1 FROM sys.indexes WHERE name = N'IX_Bin')
    CREATE INDEX [IX_Bin] ON [Läger].[Bin] ([Shelf]);
DELETE FROM [Läger].[Bin] WHERE [No] < 0;
GO
CREATE OR ALTER VIEW [Läger].[Bins] AS SELECT b.[No], b.[Shelf] FROM [Läger].[Bin] AS b;
GO
CREATE OR ALTER PROCEDURE [Läger].[Refill] @least int = 0 AS
BEGIN
    CREATE TABLE #wanted ([No] int NOT NULL);
    INSERT INTO #wanted ([No]) SELECT v.[No] FROM [Läger].[Bins] AS v WHERE v.[No] > @least;
    SELECT w.[No] AS [Number] INTO #numbers FROM #wanted AS w;
    SELECT TOP (0) * INTO [Läger].[Bin__twin] FROM [Läger].[Bin];
    INSERT INTO [Läger].[Bin__twin] ([No]) SELECT n.[Number] FROM #numbers AS n;
    TRUNCATE TABLE [Läger].[Bin];
    ALTER TABLE [Läger].[Bin__twin] SWITCH TO [Läger].[Bin];
    DROP TABLE [Läger].[Bin__twin];
END;
GO
";

#[track_caller]
fn assert_found(depth: Depth, sound: &str, faulty: &str, named: &str) {
    assert_eq!(SOUND.matches(sound).count(), 1, "{sound}");
    let found = problems(depth, &SOUND.replace(sound, faulty));
    assert!(found.iter().any(|problem| problem.contains(named)), "{faulty:?} gave {found:#?}");
}

#[test]
fn a_sound_script_passes() {
    assert_eq!(problems(Depth::Model, SOUND), [""; 0]);
}

#[test]
fn syntax_errors_are_found() {
    assert_found(Depth::Syntax, "SWITCH TO", "SWITCH INTO", "INTO");
    assert_found(Depth::Syntax, "[No] < 0", "[No] IS DISTINCT FROM 0", "DISTINCT"); // too new for SQL Server 2019
    assert_found(Depth::Syntax, "GO\nCREATE OR ALTER VIEW", "CREATE OR ALTER VIEW", "syntax");
    assert_found(Depth::Model, "CREATE SCHEMA [Läger]", "CREATE SCHEMA FROM", "syntax");
}

#[test]
fn unknown_objects_and_variables_are_found() {
    assert_found(Depth::Model, "CREATE SCHEMA [Läger]", "CREATE SCHEMA [Other]", "[Läger]");
    assert_found(Depth::Model, "FROM [Läger].[Bins]", "FROM [Läger].[Boxes]", "[Boxes]");
    assert_found(Depth::Model, "FROM [Läger].[Bins]", "FROM [Läger].[bins]", "[bins]");
    assert_found(Depth::Model, "FROM #numbers", "FROM #figures", "#figures");
    assert_found(Depth::Model, "> @least", "> @most", "@most");
}

#[test]
fn unknown_columns_are_found() {
    assert_found(Depth::Model, "b.[Shelf]", "b.[Rack]", "[Rack]");
    assert_found(Depth::Model, "([Shelf])", "([Rack])", "[Rack]");
    assert_found(Depth::Model, "WHERE [No] < 0", "WHERE [Rack] < 0", "[Rack]");
    assert_found(Depth::Model, "w.[No]", "w.[Rack]", "[Rack]");
    assert_found(Depth::Model, "n.[Number]", "n.[Rack]", "[Rack]");
    assert_found(Depth::Model, "[Bin__twin] ([No])", "[Bin__twin] ([Rack])", "[Rack]");
}
