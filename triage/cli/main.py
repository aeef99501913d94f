"""The `badcase` command. Django has to be set up before the commands can be imported."""

from triage.jobs.startup import load


def main() -> None:
    load("triage.cli.commands").run()


if __name__ == "__main__":
    main()
