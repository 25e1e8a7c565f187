from antnet.cli import main

main()
