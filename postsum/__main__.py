from postsum.cli.main import run

run()
