from carassist.cli.app import main

main()
