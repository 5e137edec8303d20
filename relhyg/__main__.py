from relhyg.cli.app import main

main()
