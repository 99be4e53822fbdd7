from sitecomb.cli import main

main()
