"""``python -m armnn_py`` is the ``armnn-py`` command."""

from armnn_py.cli import main

if __name__ == "__main__":
    main(prog_name="armnn-py")
