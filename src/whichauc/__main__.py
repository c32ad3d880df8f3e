from whichauc.cli.main import main

main()
