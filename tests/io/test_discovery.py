from oculi.io.discovery import find_pictures


def test_a_looping_link_hides_nothing_else_in_its_folder(tmp_path):
    (tmp_path / "visit").mkdir()
    (tmp_path / "visit" / "2.jpg").touch()
    (tmp_path / "1.jpg").touch()
    (tmp_path / "itself").symlink_to("itself")
    (tmp_path / "visit" / "parent").symlink_to("..")
    found = [path.relative_to(tmp_path).as_posix() for path in find_pictures(tmp_path)]
    assert found == ["1.jpg", "itself", "visit/2.jpg"]
