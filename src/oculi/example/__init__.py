"""A normal left eye to try Oculi on.

By Mikael Häggström, "Medical gallery of Mikael Häggström 2014", WikiJournal of Medicine 1(2),
doi:10.15347/wjm/2014.008. Public domain (CC0 1.0), as distributed with scikit-image.
"""

from pathlib import Path

PHOTOGRAPH = Path(__file__).with_name("retina.jpg")
CREDIT = "Example photograph: Mikael Häggström, CC0"
