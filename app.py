from effectlens.explorer.app import create_app

app = create_app()
